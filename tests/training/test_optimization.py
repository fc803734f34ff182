import keras
import pytest
import tensorflow as tf

from tfcap.errors import TfcapError
from tfcap.training import optimization

NAME = "_all_reduce_sum_gradients"


def test_a_keras_that_sums_gradients_in_another_way_is_refused(monkeypatch):
    class TwoReplicas:
        num_replicas_in_sync = 2

    weight = keras.Variable([1.0])
    group = optimization._Group(keras.optimizers.SGD(1.0), [weight], 1.0)
    monkeypatch.setattr(tf.distribute, "get_replica_context", TwoReplicas)
    monkeypatch.setattr(group.optimizer, "apply", lambda *_: None)
    owner = next(one for one in type(group.optimizer).__mro__ if NAME in vars(one))
    monkeypatch.delattr(owner, NAME)
    with pytest.raises(TfcapError, match="once for each device"):
        optimization._apply_summed(group, [tf.ones(1)])
