"""Gaps: a Gaussian model of the rows, learnt by EM, that says what they hold and how surely."""
