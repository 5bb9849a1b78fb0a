from .denoiser import ICADenoiser as ICADenoiser
from .estimator import FocusDepthEstimator as FocusDepthEstimator
from .map import FocusMap as FocusMap
