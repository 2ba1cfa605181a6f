"""What pyproject.toml cannot say: two folders mounted inside the package, and optional C extensions."""

from setuptools import Extension, find_packages, setup

setup(
    packages=[*find_packages(include=["auditor*"]), "auditor.registry", "auditor.migrations"],
    package_dir={"auditor": "auditor", "auditor.registry": "registry", "auditor.migrations": "migrations"},
    include_package_data=False,
    package_data={
        "auditor": ["py.typed"],
        "auditor.registry": ["catalog/*.yaml", "examples/*.yaml"],
        "auditor.migrations": ["versions/*.py"],
        "auditor.app.report": ["templates/*"],
        "auditor.app.web": ["templates/*.html", "templates/parts/*", "static/*"],
    },
    ext_modules=[
        Extension(
            name,
            [name.replace(".", "/") + ".c"],
            define_macros=[("Py_LIMITED_API", "0x030B0000")],
            extra_compile_args=["-O3"],
            py_limited_api=True,
            optional=True,
        )
        for name in (
            "auditor.readers.examples.tfrecord._kernel",
            "auditor.readers.codecs._walk",
            "auditor.readers.records._fields",
            "auditor.storage._regular",
        )
    ],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
