"""From decoded images to the squares that a backbone reads."""

import collections
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import tensorflow as tf

from tfcap.compute import threads
from tfcap.photos import colours, images

type Batch[T] = list[tuple[T, np.ndarray | images.UnreadableImageError]]

# A JPEG is decoded at a reduced scale only while it stays this many times the final size.
DECODE_MARGIN = 2
# im2txt crops 299 pixels out of 346.
_CROP = 299 / 346


@tf.function(
    input_signature=[tf.TensorSpec((None, None, 3), tf.uint8), tf.TensorSpec((), tf.int32)]
)
def resize(image: tf.Tensor, size: int) -> tf.Tensor:
    """[H, W, 3] to uint8 [size, size, 3]. Nothing is cropped, since a logo may sit at the edge."""
    # One direction at a time, with rounding between, and tall images down first: the pixels of
    # Pillow 13, which the references resize with. One level's difference can move SigLIP's cosine
    # to 0.996.
    height, width = tf.shape(image)[0], tf.shape(image)[1]
    tall = height - size > tf.maximum(0, 2 * (width - size))

    def down_first() -> tf.Tensor:
        def columns(part: slice) -> tf.Tensor:
            strip = image[:, part]
            return tf.transpose(_bicubic(strip, size, tf.shape(strip)[1]), (1, 0, 2))

        return tf.transpose(in_strips(columns, width, height), (1, 0, 2))

    def rows(part: slice) -> tf.Tensor:
        # The op always resizes down and then across, so the pass that shrinks had better be first.
        strip = tf.transpose(image[part], (1, 0, 2))
        return tf.transpose(_bicubic(strip, size, tf.shape(strip)[1]), (1, 0, 2))

    return _bicubic(tf.cond(tall, down_first, lambda: in_strips(rows, height, width)), size, size)


def _bicubic(image: tf.Tensor, height: tf.Tensor | int, width: tf.Tensor | int) -> tf.Tensor:
    resized = tf.image.resize(image, (height, width), "bicubic", antialias=True)
    return tf.saturate_cast(resized + 0.5, tf.uint8)


def in_strips(
    function: Callable[[slice], tf.Tensor], lines: tf.Tensor, length: tf.Tensor
) -> tf.Tensor:
    """Joins what `function` makes of each strip of an image's lines, as uint8 [lines, any, 3].

    A whole 200-megapixel image would take 2.4 GB for each intermediate of 32 bits.
    """
    step = tf.maximum(1, colours.STRIP_PIXELS // length)
    count = (lines + step - 1) // step
    _, strips = tf.while_loop(
        lambda i, _: i < count,
        lambda i, done: (i + 1, done.write(i, function(slice(i * step, (i + 1) * step)))),
        (0, tf.TensorArray(tf.uint8, count, infer_shape=False, element_shape=(None, None, 3))),
        parallel_iterations=1,
    )
    return strips.concat()


def squared(image: np.ndarray, size: int) -> np.ndarray:
    return image if image.shape[:2] == (size, size) else resize(image, size).numpy()


def load(data: bytes, size: int) -> np.ndarray:
    """An image file's bytes to uint8 [size, size, 3]."""
    with images.decoded(data, DECODE_MARGIN * size) as image:
        return squared(image, size)


def in_batches[T](
    items: Iterable[T], read: Callable[[T], bytes], size: int, batch_size: int
) -> Iterator[Batch[T]]:
    """Yields each item with its pixels or its error, in order, while threads load the next."""
    return loaded_ahead(items, lambda item: load(read(item), size), batch_size)


def loaded_ahead[T, R](
    items: Iterable[T], loader: Callable[[T], R], batch_size: int
) -> Iterator[list[tuple[T, R | images.UnreadableImageError]]]:
    """Like `in_batches`, for whatever `loader` makes of an item."""

    def attempt(item: T) -> tuple[T, R | images.UnreadableImageError]:
        try:
            return item, loader(item)
        except images.UnreadableImageError as error:
            # A fresh error, since the traceback would keep the file and its pixels in memory.
            return item, images.UnreadableImageError(str(error))

    pending: collections.deque[Future] = collections.deque()
    with ThreadPoolExecutor(threads.COUNT) as pool:
        for item in items:
            pending.append(pool.submit(attempt, item))
            if len(pending) == 2 * batch_size:
                yield [pending.popleft().result() for _ in range(batch_size)]
        while pending:
            yield [pending.popleft().result() for _ in range(min(batch_size, len(pending)))]


def apply[T](
    function: Callable[[np.ndarray], dict[str, tf.Tensor]], batch: Batch[T]
) -> Iterator[tuple[T, dict[str, np.ndarray] | images.UnreadableImageError]]:
    """Calls `function` once on the readable images, and yields each item's share or its error."""
    readable = [image for _, image in batch if isinstance(image, np.ndarray)]
    outputs = function(np.stack(readable)) if readable else {}
    rows = zip(*(value.numpy() for value in outputs.values()), strict=True)
    for item, image in batch:
        yield (
            item,
            dict(zip(outputs, next(rows), strict=True)) if isinstance(image, np.ndarray) else image,
        )


def augment(pixels: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
    """im2txt's random crop and colour jitter, on uint8 [S, S, 3]."""
    size = pixels.shape[0]
    seeds = tf.unstack(tf.random.split(seed, 5))
    image = tf.image.resize(pixels, [round(size / _CROP)] * 2) / 255
    image = tf.image.stateless_random_crop(image, (size, size, 3), seeds[0])
    image = tf.image.stateless_random_brightness(image, 32 / 255, seeds[1])
    image = tf.image.stateless_random_saturation(tf.clip_by_value(image, 0, 1), 0.5, 1.5, seeds[2])
    image = tf.image.stateless_random_hue(image, 0.032, seeds[3])
    image = tf.image.stateless_random_contrast(image, 0.5, 1.5, seeds[4])
    return tf.saturate_cast(tf.round(image * 255), tf.uint8)
