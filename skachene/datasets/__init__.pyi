from .dryad import load_dryad as load_dryad
from .stacks import make_cone_stack as make_cone_stack
from .stacks import make_strawberry_stacks as make_strawberry_stacks
from .strawberries import make_strawberries as make_strawberries
from .strawberries import simulate_strawberry as simulate_strawberry
from .trays import make_tray as make_tray
