"""Measuring classifiers on labelled recordings, calibrating a store to them, and explaining one recording."""

from speakerid.evaluation.calibrating import Recalibration, calibrate
from speakerid.evaluation.identification import evaluate
from speakerid.evaluation.inspection import Inspection, inspect
from speakerid.evaluation.plan import Plan
from speakerid.evaluation.report.page import write_report
from speakerid.evaluation.results import Evaluation, Figures, Result
from speakerid.evaluation.verification import evaluate_trials
from speakerid.evaluation.writing import write_scores

__all__ = [
    "Evaluation",
    "Figures",
    "Inspection",
    "Plan",
    "Recalibration",
    "Result",
    "calibrate",
    "evaluate",
    "evaluate_trials",
    "inspect",
    "write_report",
    "write_scores",
]
