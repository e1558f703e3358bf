"""Policies for rewards that training never saw: successor features and forward-backward."""
