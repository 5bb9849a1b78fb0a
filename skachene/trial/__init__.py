"""From a table of counts to a trial's summary and report."""

from skachene.trial.page import write_report
from skachene.trial.summary import summarize_trial

__all__ = ["summarize_trial", "write_report"]
