"""The most that reading accepts. Each lies above real use, and is refused before it costs memory."""

MAX_POINTS = 2_000_000  # calendar positions in one series, gaps included
MAX_COLUMNS = 100_000
MAX_LINE_BYTES = 8 << 20
MAX_SHEET_CELLS = 20_000_000
MAX_REGRESSORS = 200  # after each category has become its 0/1 columns
