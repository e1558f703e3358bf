"""One offline HTML file that shows runs and their diagnoses."""
