"""Reads a question word by word. Each word must find a place in the plan, or there is no plan.

`words` splits the text. `lexer` gives each word a role, from `vocabulary`, `names` and `times`. `asides` and `remarks`
take out the small talk, and `qualifiers` and `follow_ups` refuse what only looks like a question that has a plan.
`phrases` joins the words that name one thing, `grammar` finds what is asked of them, and `meaning` makes the plan.
"""
