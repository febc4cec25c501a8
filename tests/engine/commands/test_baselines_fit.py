import pandas as pd
import pytest


@pytest.mark.parametrize("method", ["boosting", "svm", "perceptron", "neural-net"])
def test_a_fitted_model_scores_a_file_with_gaps_and_new_levels(cli, tmp_path, method):
    sizes = list(range(60))
    labels = ["small" if size < 30 else "large" for size in sizes]
    train, new, saved = tmp_path / "train.csv", tmp_path / "new.csv", tmp_path / "m.treewright"
    columns = {"size": [size * 1.5 for size in sizes], "tag": list("ab") * 30, "y": labels}
    pd.DataFrame(columns).to_csv(train, index=False)
    new.write_text("tag,size\nunheard,3\n,85\na,\n")
    assert cli("fit", train, "--target", "y", "--model", method, "-o", saved).status == 0
    assert cli("predict", saved, new, "-o", tmp_path / "out.csv").status == 0
    scored = pd.read_csv(tmp_path / "out.csv")
    assert scored["predicted"].tolist()[:2] == ["small", "large"]
    assert (scored["p(small)"] + scored["p(large)"]).tolist() == pytest.approx([1, 1, 1])
