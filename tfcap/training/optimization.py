"""One step of training: named losses, their weighted sum, and the update."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from tfcap.captioning.inputs import with_features
from tfcap.captioning.model import Model
from tfcap.config import OptimizerConfig
from tfcap.errors import TfcapError
from tfcap.metrics.reward import Reward
from tfcap.models.base import Tensors
from tfcap.runs import archives
from tfcap.runs.weights import named as named_weights
from tfcap.training import losses
from tfcap.training.cluster import Cluster
from tfcap.training.objective import objective, weighted_sum
from tfcap.training.self_critical import consensus_weights, own_captions

# The loss scale halves at each overflow, and doubles over this many steps without one.
_STEPS_TO_DOUBLE = 2000


def rate_factor(config: OptimizerConfig, epoch: float, epochs: int) -> float:
    """Returns what the learning rates are multiplied by, `epoch` epochs into training."""
    done = epoch / epochs
    if done < config.warmup:
        return done / config.warmup
    if config.schedule == "halving":
        return 0.5 ** (epoch // config.halving_epochs)
    if config.schedule == "cosine":
        return (1 + math.cos(math.pi * (done - config.warmup) / (1 - config.warmup))) / 2
    return 1.0


class _Group(NamedTuple):
    optimizer: keras.Optimizer
    weights: list[keras.Variable]
    rate: float


class Learner:
    """Updates a model, and the part of its backbone that is unfrozen."""

    def __init__(
        self,
        model: Model,
        batch_spec: dict[str, tf.TensorSpec],
        reward: Reward | None = None,
        cluster: Cluster | None = None,
    ) -> None:
        self._reward, self._cluster = reward, cluster or Cluster()
        self._model, config = model, model.config
        own = [*model.network.trainable_weights, *model.heads.trainable_weights]
        parts = {"model": (own, config.optimizer.learning_rate)}
        if model.backbone and (tuned := model.backbone.model.trainable_weights):
            parts["backbone"] = (tuned, config.backbone.learning_rate)
        halves = model.arithmetic.policy == "mixed_float16"
        with self._cluster.strategy.scope():
            self._groups = {
                name: _group(config.optimizer, part, rate) for name, (part, rate) in parts.items()
            }
            # Small gradients would vanish in float16, so the loss is scaled by 2 to this power.
            self._log_loss_scale = keras.Variable(12.0, name="headroom") if halves else None
        shares = (batch_spec,) * len(self._cluster.own_replicas)
        self.step = tf.function(self._step, [shares, tf.TensorSpec(())], autograph=False)

    def variables(self) -> archives.Variables:
        """Returns all that a resumed run needs to go on as if it had never stopped."""
        named = dict(named_weights(self._model))
        for name, group in self._groups.items():
            named |= archives.by_path(f"optimizer/{name}", group.optimizer.variables)
        if self._log_loss_scale is not None:
            named["optimizer/headroom"] = self._log_loss_scale
        return named | {f"dropout/{index}": seed for index, seed in enumerate(self._seeds())}

    def _seeds(self) -> list[keras.Variable]:
        network = self._model.network
        weights = set(map(id, network.weights))
        return [variable for variable in network.variables if id(variable) not in weights]

    def _step(
        self, shares: Sequence[Tensors], factor: tf.Tensor
    ) -> tuple[dict[str, losses.Loss], tf.Tensor]:
        """Takes this worker's shares of a batch. Returns its losses, and the gradient's norm.

        If that is not finite, no weight has changed.
        """
        cluster = self._cluster
        report, gradients = cluster.strategy.run(self._gradients, (cluster.spread(shares),))
        named, norm = cluster.first(report)

        def apply(gradients: list[list[tf.Tensor]]) -> None:
            for group, part in zip(self._groups.values(), gradients, strict=True):
                _apply_summed(group, part)

        def update() -> None:
            for group in self._groups.values():
                group.optimizer.learning_rate.assign(group.rate * factor)
            cluster.strategy.run(apply, (gradients,))

        tf.cond(finite := tf.math.is_finite(norm), update, lambda: None)
        if self._log_loss_scale is not None:
            self._log_loss_scale.assign_add(tf.where(finite, 1 / _STEPS_TO_DOUBLE, -1.0))
        return named, norm

    def _gradients(self, share: Tensors) -> tuple[Any, list[list[tf.Tensor]]]:
        """On each replica: the whole batch's losses and norm, and its clipped gradients."""
        model, replica = self._model, tf.distribute.get_replica_context()
        config, own = model.config.loss, None
        if not model.config.backbone.tune:
            share = with_features(model, share)
        if self._reward and config.self_critical:
            own = own_captions(model, share, self._reward)
        if self._reward and config.consensus and config.caption:
            share = share | {"weights": consensus_weights(share, self._reward, config.consensus)}
        scale = 1.0 if self._log_loss_scale is None else 2.0 ** tf.floor(self._log_loss_scale.value)
        with self._own_dropout(replica), tf.GradientTape() as tape:
            named = objective(model, share, True, own)
            sums = share["counts"] * tf.stack([one[:2] for one in named.values()])
            totals = replica.all_reduce("SUM", tf.stop_gradient(sums))
            # Each is over the count of the whole batch, so the replicas' gradients add up.
            total = scale * weighted_sum(_with(named, sums[:, 0], totals[:, 1]))
        weights = [group.weights for group in self._groups.values()]
        gradients = tape.gradient(total, weights, unconnected_gradients="zero")
        # Dense, because the norm of an embedding's sparse gradient counts a repeated word wrongly.
        dense = [tf.convert_to_tensor(gradient) for gradient in tf.nest.flatten(gradients)]
        summed = replica.all_reduce("SUM", dense)
        if self._log_loss_scale is not None:
            summed = [gradient / scale for gradient in summed]
        clipped, norm = self._clipped(summed, tf.nest.flatten(weights))
        report = _with(named, totals[:, 0], totals[:, 1]), norm
        return report, tf.nest.pack_sequence_as(gradients, clipped)

    @contextlib.contextmanager
    def _own_dropout(self, replica: tf.distribute.ReplicaContext) -> Iterator[None]:
        """Replicas hold equal seeds, so that one checkpoint serves all, and yet draw apart."""
        seeds = self._seeds() if self._cluster.replicas > 1 else []
        shift = tf.stack([replica.replica_id_in_sync_group, 0])
        for seed in seeds:
            seed.assign_add(tf.cast(shift, seed.dtype))
        yield
        for seed in seeds:
            seed.assign_sub(tf.cast(shift, seed.dtype))

    def _clipped(
        self, gradients: list[tf.Tensor], weights: list[keras.Variable]
    ) -> tuple[list[tf.Tensor], tf.Tensor]:
        """Leaves detached weights out of the global norm, or they would scale other gradients."""
        apart = set(map(id, self._model.network.detached_weights))
        counted = [one for one, key in zip(gradients, weights, strict=True) if id(key) not in apart]
        limit, norm = self._model.config.optimizer.clip_norm, tf.linalg.global_norm(counted)
        return tf.clip_by_global_norm(gradients, limit, use_norm=norm)[0], norm


def _apply_summed(group: _Group, gradients: list[tf.Tensor]) -> None:
    """Applies gradients that clipping has summed over the replicas, which Keras would do again."""
    optimizer = group.optimizer
    known = hasattr(type(optimizer), "_all_reduce_sum_gradients")
    if not known and tf.distribute.get_replica_context().num_replicas_in_sync > 1:
        raise TfcapError(
            f"Keras {keras.__version__} sums gradients in a way that tfcap does not know, and "
            "would count them once for each device. Use --devices=1, or the Keras in "
            "constraints.txt."
        )
    optimizer._all_reduce_sum_gradients = lambda pairs: pairs
    optimizer.apply(gradients, group.weights)


def _with(
    named: dict[str, losses.Loss], totals: tf.Tensor, counts: tf.Tensor
) -> dict[str, losses.Loss]:
    return {
        name: losses.Loss(totals[index], counts[index], loss.weight)
        for index, (name, loss) in enumerate(named.items())
    }


def _group(config: OptimizerConfig, weights: list[keras.Variable], rate: float) -> _Group:
    if config.name == "sgd":
        optimizer = keras.optimizers.SGD(rate, weight_decay=config.weight_decay or None, name="sgd")
    elif config.name == "adagrad":
        decay = config.weight_decay or None
        optimizer = keras.optimizers.Adagrad(rate, weight_decay=decay, name="adagrad")
    else:
        optimizer = keras.optimizers.AdamW(rate, config.weight_decay, beta_2=0.99, name="adamw")
    optimizer.exclude_from_weight_decay([weight for weight in weights if len(weight.shape) < 2])
    optimizer.build(weights)
    return _Group(optimizer, weights, rate)
