"""Questions about a whole recording: is it of one person, and of whom?"""
