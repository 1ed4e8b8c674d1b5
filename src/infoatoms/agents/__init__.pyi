from .fused import FusedPPO as FusedPPO
from .fused import StockFallbackWarning as StockFallbackWarning
from .policies import ScaledObservations as ScaledObservations
from .updating import DivergenceError as DivergenceError
