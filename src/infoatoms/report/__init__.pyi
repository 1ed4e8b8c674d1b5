from .exhibits import Exhibit as Exhibit
from .exhibits import mean_and_sem as mean_and_sem
from .exhibits import panels as panels
