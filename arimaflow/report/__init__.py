"""Published tables to pages, figures and spreadsheets."""
