# For any model. Of the available actions, takes the one used least so far in
# the episode, and chooses evenly between ties.

def policy(history):
    used = history.actions.count
    fewest, ties = history.t, []
    for a in actions(history.state):
        n = used(a)
        if n < fewest:
            fewest, ties = n, [a]
        elif n == fewest:
            ties.append(a)
    if len(ties) == 1:
        return ties[0]
    p = 1 / len(ties)
    return {a: p for a in ties}
