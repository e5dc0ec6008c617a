"""What the plain install leaves out."""

import pytest


@pytest.mark.parametrize(
    ("library", "extra", "command"), [("jupyterlab", "lab", "review"), ("pyarrow", "parquet", "run")]
)
def test_a_missing_extra_is_named_with_its_install_line(project, tmp_path, library, extra, command):
    (tmp_path / f"{library}.py").write_text("raise ModuleNotFoundError")
    project.env["PYTHONPATH"] = str(tmp_path)
    project.write("rows.parquet", "PAR1")
    project.write(
        "vibenb.yaml", "version: 2\ntests: [{id: rows, function: 'json:dumps', cases_file: rows.parquet}]"
    )
    assert f"pip install 'vibenb[{extra}]'" in project.cli(command, code=2).err
