"""The channel of eq. 1: gains that follow the vehicles, under Rayleigh fading."""

from typing import NamedTuple

import numpy as np

from motorcade.arrays import Flags, Floats, Integers
from motorcade.errors import InputError
from motorcade.jit import kernel
from motorcade.radio.draws import exponentials, next_key, normal, streams, subkey
from motorcade.radio.propagation import (
    CAR_BUDGET_DB,
    CAR_SHADOW,
    RSU_BUDGET_DB,
    RSU_SHADOW,
    car_loss_db,
    next_shadow_db,
    rsu_loss_db,
    rsu_position,
    snr_per_mw,
)

_SHADOW_STREAM, _FADING_STREAM = 1, 2
_DRAWS_AT_ONCE = 16
_MOST_GAINS = 2**27  # 1 GiB


class Links(NamedTuple):
    """One value for each link that starts at a leader; in a slot, one for each subchannel."""

    rsu: Floats  # (worlds, platoons[, subchannels])
    car: Floats  # (worlds, sending platoon, receiving platoon, followers[, subchannels])


class Channel(NamedTuple):
    """Gains are signal-to-noise ratios for 1 mW sent."""

    urban: Flags  # (worlds,): the layout
    followers: Integers  # (worlds,): in each platoon; the arrays may have room for more
    shadow_db: Links
    mean: Links  # gains before fading
    faded: Links  # gains in this slot; between platoons, only those asked for are up to date
    mean_weakest: Floats  # (worlds, platoons): `mean` to the platoon's own weakest follower
    weakest: Floats  # (worlds, platoons, subchannels): the same for `faded`
    shadow_keys: Integers  # (worlds,)
    fading_keys: Integers  # (worlds,); one more in each slot


def new_channel(
    seeds: Integers, urban: Flags, followers: Integers, platoons: int, subchannels: int
) -> Channel:
    """A channel for each seed. It has no gains until `follow_vehicles` has placed them."""
    leaders = (len(seeds), platoons)
    if len(seeds) * platoons**2 * int(followers.max()) * subchannels > _MOST_GAINS:
        raise InputError(f"{len(seeds)} worlds of this cell need too much memory; use fewer")

    def links(*last: int) -> Links:
        return Links(
            np.zeros((*leaders, *last)), np.zeros((*leaders, platoons, followers.max(), *last))
        )

    return Channel(
        urban=urban,
        followers=followers,
        shadow_db=links(),
        mean=links(),
        faded=links(subchannels),
        mean_weakest=np.zeros(leaders),
        weakest=np.zeros((*leaders, subchannels)),
        shadow_keys=streams(seeds, _SHADOW_STREAM),
        fading_keys=streams(seeds, _FADING_STREAM),
    )


@kernel
def follow_vehicles(channel: Channel, positions: Floats, moved: Floats, worlds: Flags) -> None:
    """Renew path loss and shadowing in the chosen worlds.

    `positions` (worlds, platoons, vehicles, 2) has leaders first. Each platoon has `moved`
    (worlds, platoons) metres since the last call; infinity draws its shadowing afresh.
    """
    shadow, mean, platoons = channel.shadow_db, channel.mean, positions.shape[1]
    for world in range(len(worlds)):
        if not worlds[world]:
            continue
        urban, followers = channel.urban[world], channel.followers[world]
        rsu_x, rsu_y = rsu_position(urban)
        for sender in range(platoons):
            x, y = positions[world, sender, 0, 0], positions[world, sender, 0, 1]
            draw = normal(next_key(channel.shadow_keys, world), 0)
            shade = next_shadow_db(
                shadow.rsu[world, sender], moved[world, sender], RSU_SHADOW, draw
            )
            shadow.rsu[world, sender] = shade
            loss = rsu_loss_db(x - rsu_x, y - rsu_y) + shade
            mean.rsu[world, sender] = snr_per_mw(loss, RSU_BUDGET_DB)
            for platoon in range(platoons):
                key = next_key(channel.shadow_keys, world)
                apart = moved[world, sender] + moved[world, platoon]
                for follower in range(followers):
                    link = (world, sender, platoon, follower)
                    draw = normal(key, follower)
                    shadow.car[link] = next_shadow_db(shadow.car[link], apart, CAR_SHADOW, draw)
                    east = positions[world, platoon, follower + 1, 0] - x
                    north = positions[world, platoon, follower + 1, 1] - y
                    loss = car_loss_db(east, north, urban) + shadow.car[link]
                    mean.car[link] = snr_per_mw(loss, CAR_BUDGET_DB)
            channel.mean_weakest[world, sender] = mean.car[world, sender, sender, :followers].min()


@kernel
def _link_number(sender: int, platoon: int, receiver: int, subchannel: int) -> int:
    """Addresses a link's fading. Receiver 0 of the sender's own platoon stands for the RSU."""
    return sender << 48 | platoon << 32 | receiver << 16 | subchannel


@kernel
def _link_of(number: int) -> tuple[int, int, int, int]:
    return number >> 48 & 0xFFFF, number >> 32 & 0xFFFF, number >> 16 & 0xFFFF, number & 0xFFFF


@kernel
def _draw_buffers(most: int) -> tuple[Integers, Floats]:
    """Room for the numbers of that many links, and for their fading."""
    return np.zeros(_whole_vectors(most), np.int64), np.empty(_whole_vectors(most))


@kernel
def _whole_vectors(count: int) -> int:
    """A few draws too many cost less than a remainder drawn one by one."""
    return (count + _DRAWS_AT_ONCE - 1) // _DRAWS_AT_ONCE * _DRAWS_AT_ONCE


@kernel
def fade_own_links(channel: Channel, worlds: Flags) -> None:
    """This slot's gains from each leader to the RSU and its own followers, in the chosen worlds."""
    mean, faded = channel.mean, channel.faded
    _, platoons, _, room, subchannels = faded.car.shape
    links = platoons * subchannels
    numbers, fading = _draw_buffers((room + 1) * links)
    for index, place in enumerate(np.ndindex(room + 1, platoons, subchannels)):
        receiver, own, subchannel = place
        numbers[index] = _link_number(own, own, receiver, subchannel)
    for world in np.flatnonzero(worlds):
        followers = channel.followers[world]
        key = subkey(channel.fading_keys[world], 0)
        exponentials(key, numbers, _whole_vectors((followers + 1) * links), fading)
        for own in range(platoons):
            for subchannel in range(subchannels):
                index = own * subchannels + subchannel
                faded.rsu[world, own, subchannel] = mean.rsu[world, own] * fading[index]
                weakest = np.inf
                for follower in range(followers):
                    index += links
                    gain = mean.car[world, own, own, follower] * fading[index]
                    faded.car[world, own, own, follower, subchannel] = gain
                    weakest = min(weakest, gain)
                channel.weakest[world, own, subchannel] = weakest


@kernel
def fade_rival_links(channel: Channel, used: Flags, listening: Flags) -> None:
    """This slot's gains between platoons: from leaders on the subchannels `used`
    (worlds, platoons, subchannels), to the followers that are `listening` (worlds, platoons)."""
    mean, faded = channel.mean.car, channel.faded.car
    worlds, platoons, subchannels = used.shape
    numbers, fading = _draw_buffers(faded[0].size)
    sending = np.empty(platoons * subchannels, np.int64)
    for world in range(worlds):
        # Both lists take every entry and keep only the wanted ones, which spares a branch.
        senders = links = 0
        for sender in range(platoons):
            for subchannel in range(subchannels):
                sending[senders] = _link_number(sender, 0, 0, subchannel)
                senders += used[world, sender, subchannel]
        for platoon in range(platoons):
            for receiver in range(1, channel.followers[world] * listening[world, platoon] + 1):
                for index in range(senders):
                    numbers[links] = sending[index] | _link_number(0, platoon, receiver, 0)
                    links += _link_of(sending[index])[0] != platoon
        exponentials(subkey(channel.fading_keys[world], 0), numbers, _whole_vectors(links), fading)
        for index in range(links):
            sender, platoon, receiver, subchannel = _link_of(numbers[index])
            link = (world, sender, platoon, receiver - 1)
            faded[(*link, subchannel)] = mean[link] * fading[index]
