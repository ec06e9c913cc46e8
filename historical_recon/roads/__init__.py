"""Which of today's roads an old map shows."""
