"""Which settings of a tree exclude each other, or a kind of target."""

from engine.data.core.problem import TargetKind
from engine.model.protocol import Conflict
from engine.trees.core.criteria import Criterion
from engine.trees.core.settings import Balance, Intervals, Prune, TreeSettings

_TARGETS = {
    TargetKind.CLASSES: "a target with classes",
    TargetKind.NUMBER: "a numeric target, without an event column",
    TargetKind.SURVIVAL: "survival times, with an event column",
}


def first_conflict(settings: TreeSettings, kind: TargetKind) -> Conflict | None:
    """The first settings that cannot go together or with the target, if there are any."""
    criterion, intervals = settings.criterion, settings.intervals
    balanced, multiway = settings.balance is not Balance.NONE, intervals is not Intervals.BINARY
    has_classes = kind is TargetKind.CLASSES
    needed = _TARGETS[criterion.definition.target_kind if criterion else kind]
    if criterion is Criterion.CHI_SQUARE:
        criterion = criterion.or_default(kind)
    refining = "oblique" if settings.oblique else "lookahead" if settings.lookahead else ""
    limiting = "monotone" if settings.monotone else "round_cuts" if settings.round_cuts else ""
    checks = (
        (
            kind is TargetKind.SURVIVAL and (settings.is_chaid or settings.monotone),
            Conflict(
                ("criterion" if settings.is_chaid else "monotone",),
                "CHAID and monotone columns are not for survival times.",
            ),
        ),
        (
            refining and (limiting or settings.is_chaid),
            Conflict(
                (refining, limiting or "criterion"),
                "Oblique tests and look-ahead need a tree without CHAID or constraints.",
            ),
        ),
        (
            criterion is not None and not criterion.suits(kind),
            Conflict(("criterion",), f"The {criterion} criterion needs {needed}."),
        ),
        (
            not has_classes and settings.prune is Prune.PESSIMISTIC,
            Conflict(("prune",), "Pessimistic pruning needs a target with classes."),
        ),
        (
            not has_classes and (balanced or settings.class_weights or settings.costs),
            Conflict(("balance",), "Balance, class weights and costs need a target with classes."),
        ),
        (
            balanced and settings.class_weights,
            Conflict(("balance", "class_weights"), "Balancing sets the class weights itself."),
        ),
        (
            settings.class_weights and not min(settings.class_weights) > 0,
            Conflict(("class_weights",), "Class weights must be above 0."),
        ),
        (
            multiway and settings.oblique,
            Conflict(("oblique", "intervals"), "Oblique tests need two-way cuts on numbers."),
        ),
        (
            multiway and settings.lookahead,
            Conflict(("lookahead", "intervals"), "Look-ahead needs two-way cuts on numbers."),
        ),
    )
    return next((found for applies, found in checks if applies), None)
