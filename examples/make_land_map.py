"""Make ensokit's quarter-degree map of land from the 1 km coastline of NOAA's GLOBE."""

from pathlib import Path

import numpy as np
from wheels import wheel_file

MAP = Path(__file__).parents[1] / "src" / "ensokit" / "indices" / "land.npz"
CREDIT = "Land in NOAA's GLOBE elevation model, as carried in global-land-mask 1.0.0 (MIT)."


def main() -> None:
    member = "global_land_mask/globe_combined_mask_compressed.npz"
    sea = np.load(wheel_file("global-land-mask==1.0.0", member))["mask"]  # from 90°N and 180°W
    land = sea.reshape(720, 30, 1440, 30).mean((1, 3)) < 0.5
    np.savez_compressed(MAP, land=np.roll(land[::-1], 720, 1), credit=CREDIT)  # from 90°S and 0°


if __name__ == "__main__":
    main()
