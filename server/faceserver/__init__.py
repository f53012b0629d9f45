"""The server side of facelab: generator, preference model, studies and their analysis."""
