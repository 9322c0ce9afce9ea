"""Buy the highest close of `entry` bars; sell the lowest close of `leave` bars."""


def positions(close: list[float], entry: int, leave: int) -> list[bool]:
    held = [False] * entry
    for bar in range(entry, len(close)):
        if held[-1]:
            held.append(close[bar] >= min(close[bar - leave : bar]))
        else:
            held.append(close[bar] > max(close[bar - entry : bar]))
    return held
