"""Count and locate strawberry achenes in 3D scans, photographs and focal stacks."""

import lazy_loader

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
