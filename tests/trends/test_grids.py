"""Trends of xarray's arrays, in memory and on Dask."""

import dask.array
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose

import robreg_core as rr


@pytest.fixture
def grid():
    values = np.random.default_rng(0).normal(size=(5, 48, 6)).astype(np.float32)
    values[0, :, 0] = values[1, :7, 1] = np.nan
    dates = pd.date_range("2000", periods=48, freq="MS")
    coords = {"lat": ("lat", np.arange(5.0), {"units": "degrees_north"}), "time": dates}
    return xr.DataArray(values, coords, ("lat", "time", "lon"), name="sst")


@pytest.mark.parametrize("season", [None, "month", "time.month"])
def test_a_dataset_has_the_numbers_of_the_table(grid, season):
    dataset = rr.trend(grid, dim="time", season=season)
    table = rr.trend(grid.values, grid.time.values, axis=1, season=season and "month").to_frame()
    for name in table:
        assert dataset[name].dims == ("lat", "lon")
        assert_allclose(dataset[name].values.ravel(), table[name])
    assert dataset.n[1, 1] == 41
    assert dataset.lat.units == "degrees_north"
    assert "per year" in dataset.estimand
    assert "No result for 1 of 30" in dataset.notes


def test_a_null_for_each_place(grid):
    slopes = rr.trend(grid).estimate.fillna(0)
    assert rr.trend(grid, null=slopes).pvalue.min() > 0.95


def test_a_climate_model_s_calendar(grid):
    dates = xr.date_range("2000", periods=48, freq="MS", calendar="360_day", use_cftime=True)
    result = rr.trend(grid.assign_coords(time=dates), per="day", season="month")
    expected = rr.trend(grid, 30 * np.arange(48), season=np.arange(48) % 12)
    assert_allclose(result.estimate, expected.estimate)


def test_a_grid_larger_than_memory_stays_lazy():
    def refuse(*_, **__):
        raise AssertionError("something was computed")

    values = dask.array.random.default_rng(0).normal(
        size=(40, 40_000, 40_000), chunks=(20, 4000, 4000)
    )
    with dask.config.set(scheduler=refuse):
        result = rr.trend(xr.DataArray(values, dims=("time", "y", "x")))
    assert all(variable.chunks for variable in result.values())
    assert 40 * 8 * np.prod(result.estimate.data.chunksize) <= 2**28


def test_chunks_run_on_a_cluster(grid):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    lazy = rr.trend(grid.chunk(time=12, lat=2), season="month")
    with LocalCluster(n_workers=1, **options) as cluster, Client(cluster):
        xr.testing.assert_equal(lazy.compute(), rr.trend(grid, season="month"))


def test_refusals(grid):
    for array, options, message in (
        (grid, {"dim": "depth"}, "dimensions"),
        (grid, {"season": "time.era"}, "no coordinate"),
        (grid.to_dataset(), {}, "pick a variable"),
        (grid.values, {"dim": "time"}, "axis="),
    ):
        with pytest.raises(rr.InputError, match=message):
            rr.trend(array, **options)


def test_time_is_the_dimension_with_dates_wherever_it_stands(grid):
    expected = rr.trend(grid).estimate
    assert_allclose(rr.trend(grid.rename(time="valid_time")).estimate, expected)
    backwards = grid.isel(time=slice(None, None, -1)).swap_dims(time="obs")
    assert_allclose(rr.trend(backwards).estimate, expected)
    assert_allclose(rr.trend(backwards, dim="obs").estimate, expected)
    assert rr.trend(grid.groupby("time.year").mean()).estimate.dims == ("lat", "lon")


def test_a_grid_without_a_sign_of_time_is_refused(grid):
    with pytest.raises(rr.InputError, match="say with dim="):
        rr.trend(grid.drop_vars("time").rename(time="step"))
