"""An output that has no place for its type's name is shown as its value."""

APP = """
    import enum
    class Team(enum.Enum):
        BILLING = "billing"
        SALES = "sales"
    def route(ctx):
        return Team(ctx.vars["team"])
"""
SUITE = "tests: [{id: s, function: 'app:route', variables: {team: %s}, cases: [{id: a, input: x}]}]"


def test_an_enum_reads_as_its_value_in_every_report(project):
    project.write("app.py", APP)
    for team in ("billing", "sales"):
        project.write("vibenb.yaml", SUITE % team)
        for line in ("run --verbose", "run -o junit", "report a", "report a -o json", "bless a"):
            text = project.cli(*line.split()).text
            assert team in text
            assert "__" not in text, line
