"""The ways to meta-learn. All are settings of `mmaml.MetaModel`; naming one needs no torch."""

from enum import StrEnum


class Method(StrEnum):
    MMAML = "mmaml"  # modulate the network by the task's embedding, then take gradient steps
    MAML = "maml"  # gradient steps only
    MULTI_MAML = "multi-maml"  # one MAML per mode, which is told each task's true mode
    MULTITASK = "multitask"  # train one network on all tasks as they are; fine-tune it afterwards
