"""Ready Model Designer chains. They are built from the algorithms' own parameters, so they stay in step."""
