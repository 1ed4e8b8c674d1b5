from .columns import TableOptions as TableOptions
from .recording import Recording as Recording
from .tables import Table as Table
from .tables import read_table as read_table
