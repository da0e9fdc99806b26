"""What one experiment is: its settings, their checks, and the parameters of its limit."""

from tsdiff.model.experiment import Experiment
from tsdiff.model.limit import Diffusion, NoLimit, limit_of
from tsdiff.model.model import Model
from tsdiff.model.settings import Settings

__all__ = ["Diffusion", "Experiment", "Model", "NoLimit", "Settings", "limit_of"]
