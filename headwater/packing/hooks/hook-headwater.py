"""What PyInstaller must bundle with Headwater, and cannot find by following imports."""

from headwater.packing import contents

hiddenimports = contents.modules()
datas = contents.data_files()
excludedimports = contents.TOOLS
module_collection_mode = "pyz+py"  # compiled kernels are named for their source
