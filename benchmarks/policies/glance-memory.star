# glance.star with a finite memory, which gives its exact value.
RIGHT, UP = 2, 3

def start(state):
    return (0, False)

def update(memory, action, reward, state):
    return ((memory[0] + 1) % 4, reward <= 0)

def act(memory, state):
    return UP if memory == (0, True) and state < 16 else RIGHT
