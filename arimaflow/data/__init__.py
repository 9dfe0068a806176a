"""The vocabulary that every layer shares: settings, panels, calendars, tables and errors."""
