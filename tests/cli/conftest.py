from tests.cli.terminal import planner
from tests.study.conftest import bench, reports_without_figures

__all__ = ["bench", "planner", "reports_without_figures"]
