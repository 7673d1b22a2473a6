"""An evaluation for people: its sentences, its pictures and the page that holds them."""
