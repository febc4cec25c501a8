import pandas as pd

from engine.data.core.roles import Roles
from engine.models.baselines.settings import BaselineSettings
from engine.progress import Progress
from engine.project.labelling import renamed
from engine.project.models import with_fitted
from engine.project.project import Project
from tests.tables import table_of


def test_a_column_named_like_a_method_leaves_the_method_alone():
    frame = pd.DataFrame({"majority": range(40), "won": ["yes", "no"] * 20})
    project = Project.start(table_of(frame), Roles("won"))
    project = with_fitted(project, BaselineSettings(method="majority"), "Guess", Progress())
    project = renamed(project, "majority", "margin", Progress())
    assert "margin" in project.table
    assert project.model.recipe.method == "majority"
