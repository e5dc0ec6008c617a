"""What the summaries of past runs tell: trends, what changed between runs, and where a regression began."""

from vibenb.actions.history.checks import CheckTrend, check_trend
from vibenb.actions.history.log import Log, SuiteRun, read_log, read_path, read_project
from vibenb.actions.history.matrix import Matrix, matrix
from vibenb.actions.history.regressions import Regression, Regressions, find_regressions
from vibenb.actions.history.trend import Point, SuiteEdit, Trend, trend

__all__ = [
    "CheckTrend",
    "Log",
    "Matrix",
    "Point",
    "Regression",
    "Regressions",
    "SuiteEdit",
    "SuiteRun",
    "Trend",
    "check_trend",
    "find_regressions",
    "matrix",
    "read_log",
    "read_path",
    "read_project",
    "trend",
]
