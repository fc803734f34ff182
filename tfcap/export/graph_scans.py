"""`tfcap.photos.jpeg_scans` in the graph. That file gives the reason for each step."""

import tensorflow as tf

from tfcap.export import graph_files as files
from tfcap.photos import jpeg_scans
from tfcap.photos.jpeg_scans import END, FILLER, HOLE, START_OF_SCAN

_FRAMES = [b"\xc0", b"\xc1", b"\xc2", b"\xc9", b"\xca"]


def whole(parts: files.Parts, components: tf.Tensor) -> tf.Tensor:
    """Returns the file with an end mark, or nothing if it is cut short or has a hole of zeros."""
    data, start, needed = parts.data, parts.starts[-1] - 4, 64 * tf.cast(components, tf.int64)
    head, rest = files.cut(data, 0, start), files.cut(data, start, files.size(data))
    single = _finished(files.cut(rest, 2, 16)) == needed
    octets = tf.io.decode_raw(rest + b"\xff\x01", tf.uint8)  # So that some marker is found.
    places = tf.where(octets[:-1] == 0xFF)[1:, 0]
    kinds = tf.gather(octets, places + 1)
    between = files.among(kinds, list(jpeg_scans.BETWEEN)) & ~single
    end = places[~(files.among(kinds, list(jpeg_scans.WITHIN)) | between)][0]
    body, marked = files.cut(rest, 0, end), files.has(rest, end, END)

    def examine() -> tf.Tensor:
        flat = _zeros_are_flat(parts)
        is_open = ~marked | (files.ends_with(body, HOLE) & ~flat)
        zeros = tf.argmax(tf.reverse(octets[:end], [0]) != 0)
        kept = tf.where(is_open, files.cut(body, 0, end - zeros + 2), body)
        scans = tf.strings.split(kept, START_OF_SCAN)[1:]
        finished, first = tf.map_fn(
            lambda one: (_finished(one), _band(one)[0]), scans, fn_output_signature=(tf.int64,) * 2
        )
        holes = tf.map_fn(lambda one: files.holds(one, HOLE), scans, fn_output_signature=tf.bool)
        sound = (tf.reduce_sum(finished) >= needed) & ~tf.reduce_any(holes & (first > 0))

        def is_finished() -> tf.Tensor:
            def same(ratio: int) -> tf.Tensor:
                one, other = (_decode(head + kept + more, ratio) for more in (b"", FILLER))
                return tf.reduce_all(one == other)

            progressive = parts.holds(b"\xc2") | parts.holds(b"\xca")
            return tf.cond(progressive, lambda: same(1), lambda: same(8))

        sound = tf.cond(sound & is_open, is_finished, lambda: sound)
        doubt = sound & holes[0]
        sound = tf.cond(doubt, lambda: flat & _ends_in_time(head, scans[0]), lambda: sound)
        return tf.where(sound, head + kept + END, b"")

    return tf.cond(marked & ~files.holds(body, HOLE), lambda: data, examine)


def _band(scan: tf.Tensor) -> tf.Tensor:
    return files.octets(files.cut(scan, tf.maximum(files.number(scan, 0, 2) - 3, 0), 3), 3)


def _finished(scan: tf.Tensor) -> tf.Tensor:
    band = _band(scan)
    return tf.cast(band[2] % 16 == 0, tf.int64) * files.number(scan, 2, 1) * (band[1] - band[0] + 1)


def _zeros_are_flat(parts: files.Parts) -> tf.Tensor:
    at = parts.starts[files.among(parts.kinds, _FRAMES)][0] + 1
    after = files.cut(parts.data, at + 4, parts.ends[-1] - at - 4)
    small = files.cut(parts.data, 0, at) + jpeg_scans.PROBE_SIDES + after
    image = _decode(small + jpeg_scans.PROBE_SCAN, 1)
    return tf.reduce_all(image == image[0, 0])


def _ends_in_time(head: tf.Tensor, scan: tf.Tensor) -> tf.Tensor:
    data = head + START_OF_SCAN + tf.strings.split(scan, b"\xff\xc4", maxsplit=1)[0]
    cut = files.cut(data, 0, files.size(data) - jpeg_scans.TAIL)
    image, shorter, longer = (_decode(one, 8) for one in (data, cut, data + FILLER))
    grey = tf.reduce_all(image[-1, -1] == jpeg_scans.GREY)
    octets = tf.io.decode_raw(scan, tf.uint8)
    kinds = tf.cast(octets[1:][octets[:-1] == 0xFF], tf.int32)
    restarts = kinds[kinds // 8 == 0xD0 // 8]
    counted = tf.reduce_all(restarts % 8 == tf.range(tf.size(restarts)) % 8)
    return counted & tf.reduce_all(image == longer) & (tf.reduce_any(image != shorter) | grey)


def _decode(data: tf.Tensor, ratio: int) -> tf.Tensor:
    return tf.io.decode_jpeg(data + END, 3, ratio=ratio)
