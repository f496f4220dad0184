"""Moving a disc and casting rays: by pymunk (`space`) and in compiled arithmetic (`walls`)."""
