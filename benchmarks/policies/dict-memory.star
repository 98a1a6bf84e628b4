# dict.star with a finite memory, which gives its exact value.
DOWN, RIGHT, UP = 1, 2, 3

def start(state):
    return False

def update(memory, action, reward, state):
    return action == RIGHT

def act(memory, state):
    return {RIGHT: 0.5, UP: 0.5} if memory and state < 16 else {RIGHT: 0.9, DOWN: 0.1}
