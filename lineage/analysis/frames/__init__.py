"""Models a dataframe: its columns, their sources, and what decides its rows. Spark, SQL and pandas all use it.

A source without a schema has a "rest": one column that stands for all the columns whose names are not known.
"""
