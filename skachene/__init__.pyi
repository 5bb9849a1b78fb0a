from . import datasets as datasets
from . import io as io
from . import metrics as metrics
from . import traits as traits
from . import viz as viz
from .counting.density import DensityCounter as DensityCounter
from .counting.detection import Detection as Detection
from .counting.gnet import GNetCounter as GNetCounter
from .counting.nms import NMSCounter as NMSCounter
from .counting.prediction import detect as detect
from .counting.prediction import predict_keypoints as predict_keypoints
from .errors import CountWarning as CountWarning
from .errors import InputError as InputError
from .focus import FocusDepthEstimator as FocusDepthEstimator
from .focus import ICADenoiser as ICADenoiser
from .keypoints import KeypointList as KeypointList
from .keypoints import Keypoints as Keypoints
from .models import load_model as load_model
from .models import load_pretrained as load_pretrained
from .models import save_model as save_model
from .photographs.finder import FruitFinder as FruitFinder
from .presets import make_preset as make_preset
from .projection.projector import SphericalProjector as SphericalProjector
from .retraining import FineTuner as FineTuner
from .splitting import split_fruit as split_fruit
from .surface import SurfaceMap as SurfaceMap

__version__: str
