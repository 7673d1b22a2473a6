"""Learning algorithms over plain arrays. Nothing here knows about audio.

Every `fit_*` function takes [rows, features], keeps float32 and makes all else float64, and returns a frozen model of
arrays. `row_weights` is [rows], none negative, and `seed` fixes every random draw. No rows, a value that is not finite
or an option out of range raises SettingError.
"""
