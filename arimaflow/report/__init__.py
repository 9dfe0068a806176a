"""Published tables turned into a page, figures, a summary and spreadsheets."""
