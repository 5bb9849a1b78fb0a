"""The torch modules. Importing this package imports torch."""

from skachene.counting.networks.compact import CompactUNet
from skachene.counting.networks.crowd import CAN, CSRNet
from skachene.counting.networks.custom import CustomNetwork as CustomNetwork
from skachene.counting.networks.layers import Network
from skachene.counting.networks.paper import GNet

ARCHITECTURES: dict[str, type[Network]] = {
    "compact": CompactUNet,
    "gnet": GNet,
    "csrnet": CSRNet,
    "can": CAN,
}
