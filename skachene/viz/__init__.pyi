from .charts import plot_errors as plot_errors
from .charts import plot_history as plot_history
from .charts import plot_regression as plot_regression
from .fruit import plot_fruit as plot_fruit
from .maps import plot_depth as plot_depth
from .maps import plot_detections as plot_detections
from .maps import plot_surface as plot_surface
from .tray import plot_tray as plot_tray
