# scan.star with a finite memory, which gives its exact value.
RIGHT, UP = 2, 3

def start(state):
    return 1 if state // 8 == 1 else 0

def update(memory, action, reward, state):
    return (memory + start(state)) % 3

def act(memory, state):
    return UP if state // 8 == 1 and memory == 0 else RIGHT
