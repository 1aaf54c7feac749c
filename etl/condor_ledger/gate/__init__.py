"""The one gate that every closing, APEL message and mailed report or statement passes."""
