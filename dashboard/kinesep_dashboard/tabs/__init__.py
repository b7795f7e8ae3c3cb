"""One module for each tab. They share plots and controls, and never import each other."""
