"""What a family of models declares, for the `fit` command, the Models tab and the project file."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from engine.model.protocol import Recipe


class Preset(NamedTuple):
    title: str
    about: str
    recipe: Recipe
    needs_classes: bool = False
    takes_survival: bool = True


class ModelKind(NamedTuple):
    title: str
    # Its default settings.
    recipe: Recipe
    # The name of a Material Design icon.
    icon: str = "equal"
    # The Models tab offers the kinds that have this, and asks for these settings or else all.
    about: str = ""
    asks_for: Sequence[str] = ()

    @property
    def noun(self) -> str:
        return self.title if self.title.isupper() else self.title.lower()


class Family(NamedTuple):
    """Modules go by name, since they are slow to import."""

    # As "module:Class".
    model: str
    # By their values of `fit --model`.
    kinds: Mapping[str, ModelKind]
    presets: Mapping[str, Preset] = {}
    # What `fit` imports before it starts the clock, and whether that needs the tree kernels.
    fitting: str = ""
    uses_kernels: bool = False
    # As "module:function": what `fit` prints after its headline, from the project and a Progress.
    fit_output: str = ""
