"""The one model of a dataframe: its columns, their origins, and what decides its rows."""
